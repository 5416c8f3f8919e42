create or replace function kernel.take_history(contexts bigint[])
returns void
language plpgsql
as $$
begin
  perform kernel.refuse_export(format('block %s is older than its parent', a.key))
  from kernel.arrivals('block') a where kernel.arrived_id('block', a.record ->> 'parent_id', true) >= a.local_id;
  insert into kernel.block (
    id, parent_id, model_call_id, author_id, role, kind, content_type, object_id, created_at
  ) overriding system value
  select a.local_id, kernel.arrived_id('block', b.parent_id, true), kernel.arrived_id('model_call', b.model_call_id, true),
    kernel.arrived_id('character', a.record ->> 'author'), b.role, b.kind, kernel.require_content_type(b.content_type),
    (select o.id from kernel.object o where o.hash = a.record ->> 'content_hash'), b.created_at
  from kernel.arrivals('block') a, jsonb_populate_record(null::kernel.block, a.record) b;
  update kernel.turn t
  set prompt_id = kernel.arrived_id('block', a.record ->> 'prompt_id', true),
    model_call_id = kernel.arrived_id('model_call', a.record ->> 'model_call_id', true)
  from kernel.arrivals('turn') a where t.id = a.local_id;

  insert into kernel.body (id, content) overriding system value
  select a.local_id, kernel.require_content(a.record ->> 'content') from kernel.arrivals('body') a;
  insert into kernel.revision (
    context_id, version, block_id, body_id, born_version, editor_id, change, status, known_length, excluded, position,
    detail, created_at
  )
  select kernel.arrived_id('context', a.record ->> 'context'), v.version, kernel.arrived_id('block', v.block_id),
    kernel.arrived_id('body', v.body_id), v.born_version, kernel.arrived_id('character', a.record ->> 'editor'), v.change,
    v.status, v.known_length, v.excluded, v.position, kernel.arrived_detail(v.detail), v.created_at
  from kernel.arrivals('revision') a, jsonb_populate_record(null::kernel.revision, a.record) v;
  insert into kernel.delta (context_id, version, block_id, text)
  select kernel.arrived_id('context', a.record ->> 'context'), d.version, kernel.arrived_id('block', d.block_id), d.text
  from kernel.arrivals('delta') a, jsonb_populate_record(null::kernel.delta, a.record) d;
  insert into kernel.event (context_id, version, change, detail, created_at)
  select kernel.arrived_id('context', a.record ->> 'context'), e.version, e.change, kernel.arrived_detail(e.detail),
    e.created_at
  from kernel.arrivals('event') a, jsonb_populate_record(null::kernel.event, a.record) e;

  perform kernel.refuse_export(format('version %s of %s is out of place', v.version, to_json(c.label)))
  from kernel.context c join kernel.head h on h.context_id = c.id, lateral (
    select r.version, r.position ~ '^[0-9]*[1-9]$' and length(r.position) <= 1000 and r.known_length >= 0
    from kernel.revision r where r.context_id = c.id
    union all
    select d.version, true from kernel.delta d where d.context_id = c.id
    union all
    select e.version, true from kernel.event e where e.context_id = c.id
  ) v (version, is_sound)
  where c.id = any (contexts)
  group by c.id, h.context_id, v.version
  having count(*) > 1 or not bool_and(v.is_sound) or v.version not between c.base_version + 1 and h.version;
end $$;

comment on function kernel.take_history is 'Store the export''s blocks, and each version under the number that it had.';
