create or replace function kj.changed_contexts(since jsonb default null, out mark jsonb, out contexts uuid[])
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  snapshot pg_snapshot := pg_current_snapshot();
  -- A row names the transaction that wrote it, so writers keep no log for this. Whatever the last look could not see
  -- is no older than the oldest transaction that was open then.
  oldest integer := age(xid(pg_snapshot_xmin(coalesce((since ->> 'snapshot')::pg_snapshot, snapshot))));
  oldest_open integer := age(xid(pg_snapshot_xmin(snapshot)));
  newest integer := age(xid(pg_snapshot_xmax(snapshot)));
  recent jsonb := since -> 'recent';
  changed bigint[];
  seen jsonb;
  -- What any context's row may depend on. The first two change with a restore or a failover.
  shared text := md5(concat(
    'kernel.context'::regclass::oid, extract(epoch from pg_postmaster_start_time()),
    (select (s.default_backend_id, s.default_model) from kernel.setting s),
    array(select c.name from kernel.character c order by c.id),
    array(select (b.name, b.kind, b.removed_at is null) from kernel.backend b order by b.id),
    array(select a from kernel.alias a order by a.name),
    array(select (c.role, c.backend_id, c.model) from kernel.cast c order by c.role),
    array(select t from kernel.context_type t order by t.name)
  ));
begin
  if since ->> 'snapshot' = snapshot::text and since ->> 'shared' = shared then
    select since, '{}' into mark, contexts;
    return;
  end if;

  -- `seen` keeps a transaction that stays open from having the same rows reported again and again.
  select array_agg(w.id) filter (where not coalesce(since -> 'seen' ? stamp, false)),
    jsonb_object_agg(stamp, true) filter (where age(w.xmin) <= oldest_open)
  into changed, seen
  from (
    select h.context_id, h.xmin from kernel.head h
    union all select c.id, c.xmin from kernel.context c
    union all select g.context_id, g.xmin from kernel.gist g
    -- A gist can also be taken away.
    union all select i.context_id, i.xmin from kernel.indexed i
  ) w (id, xmin), concat(w.id, ':', w.xmin) stamp
  where age(w.xmin) <= oldest and age(w.xmin) > newest;

  if changed is not null or since ->> 'shared' is distinct from shared then
    recent := to_jsonb(array(select r.context_id from kernel.recent r));
  end if;
  -- One context that enters the RECENT seats moves all the others.
  if recent <> since -> 'recent' then
    changed := changed || array(select jsonb_array_elements(recent || (since -> 'recent'))::bigint);
  end if;
  mark := jsonb_build_object('snapshot', snapshot::text, 'shared', shared, 'seen', seen, 'recent', recent);
  if since ->> 'shared' = shared then
    contexts := array(select c.uid from kernel.context c where c.id = any (changed));
  end if;
end $$;

comment on function kj.changed_contexts is
  'The contexts whose rows in kj.contexts may have changed since the call that gave this mark, or null if any may '
  'have. A context whose parent was renamed is not among them.';
