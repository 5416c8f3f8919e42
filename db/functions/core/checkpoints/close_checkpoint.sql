create or replace function kj_worker.close_checkpoint(ask uuid, capture jsonb, contents bytea[] default '{}')
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms' set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  taken kernel.checkpoint := (select k from kernel.checkpoint k where k.key = ask);
  has_rival boolean;
  added bigint;
  told text;
begin
  perform kernel.require_service();
  perform from kernel.head h where h.context_id = taken.context_id for no key update;
  update kernel.checkpoint k set closed_at = kernel.now(), problem = capture ->> 'problem'
  where k.id = taken.id and k.closed_at is null
  returning * into taken;
  if not found then
    return;
  end if;
  perform kj.put_contents(contents) where contents <> '{}';

  has_rival := kernel.has_rival(taken);
  select kernel.add_changes(taken, jsonb_agg(jsonb_build_object(
    'path', c.path, 'after', c.after,
    -- What a file tool or a restore did meanwhile has its own row, and this call is left with what came after.
    'before', case when since.is_explained then last.after else c.before end,
    'is_unsure', not since.is_explained and last.id is not null and last.cause <> 'found' or has_rival
  )))
  into added
  from jsonb_to_recordset(capture -> 'changes') c (path text, before kernel.file_state, after kernel.file_state)
  left join lateral (
    -- The folder was looked at a little before the call began, and another may have made this very change in between.
    select * from kernel.last_change(c.path) l
    where l.closed_at > taken.created_at or (l.after = c.after and c.before is distinct from c.after)
  ) last on true
  cross join lateral (
    select last.id is not null and exists (
      select from kernel.path_changes e
      where hashtextextended(e.path, 0) = hashtextextended(c.path, 0) and e.path = c.path and not e.is_imported
        and e.closed_at > taken.created_at and e.cause not in ('found', 'call', 'job')
        and e.before is not distinct from c.before
    )
  ) since (is_explained);

  if added = 0 and taken.problem is null then
    delete from kernel.checkpoint k where k.id = taken.id;
  -- A call that was interrupted has its result already.
  elsif exists (select from kernel.outcome o where o.ask_id = ask) then
    told := kernel.tell_model(taken);
    perform kernel.add_block(c.id, c.performer_id, 'system', 'notification', 'Of the call that was cut off: ' || told)
    from kernel.context c where c.id = taken.context_id and c.state <> 'archived' and told is not null;
  end if;
end $$;

comment on function kj_worker.close_checkpoint is
  'Record what a call changed, as {changes, problem}. It needs no lease, since a call that was cut off changed files '
  'too, and only the first report counts.';
