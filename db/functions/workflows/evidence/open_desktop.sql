create or replace function kj_worker.open_desktop(
  context text, name text, commit text, is_dirty boolean, screen jsonb, recorded double precision
)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  acting bigint := (kernel.acting_context()).id;
  opened bigint;
begin
  perform kernel.require_service();
  opened := kernel.add_evidence(
    coalesce(acting, kernel.find_context(context)), name, 'desktop', kernel.actor(), acting is not null,
    commit, is_dirty
  );
  update kernel.evidence set screen = open_desktop.screen, started_at = started_at - make_interval(secs => recorded)
  where id = opened;
  return opened;
end $$;

comment on function kj_worker.open_desktop is
  'Record a desktop whose video began some seconds ago. A model''s is always in its own context.';
