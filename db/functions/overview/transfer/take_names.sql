create or replace function kernel.take_names()
returns void
language plpgsql
as $$
begin
  update kernel.arrival a set local_id = kernel.imported_author(
    case when exists (select from kernel.character c where c.name = a.key collate "default" and c.kind <> a.record ->> 'kind')
      then left(a.key, 80) || ' (imported)' else a.key end collate "default",
    a.record ->> 'kind'
  )
  where a.xact = pg_current_xact_id() and a.type = 'character';

  -- A backend that is removed can name past calls, and cannot be called.
  insert into kernel.backend (name, kind, script, max_tokens, context_window, removed_at)
  select distinct kernel.require_name('backend', a.record ->> 'backend'), 'scripted', '', 1, 1, kernel.now()
  from kernel.arrivals('conversation') a
  on conflict (name) do nothing;

  update kernel.arrival a set local_uid = case
    when a.record ->> 'state' = 'deleted' or exists (select from kernel.context c where c.uid = a.key::uuid)
    then gen_random_uuid() else a.key::uuid end
  where a.xact = pg_current_xact_id() and a.type = 'context';
  update kernel.arrival a set local_uid = case
    when exists (select from kernel.ask k where k.id = a.key::uuid) then gen_random_uuid() else a.key::uuid end
  where a.xact = pg_current_xact_id() and a.type = 'ask';
end $$;

comment on function kernel.take_names is
  'Find or make the export''s characters and backends, and give a new id to each context or ask whose own is taken.';
