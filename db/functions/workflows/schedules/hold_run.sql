create or replace function kj_worker.hold_run(run bigint, worker uuid, state text)
returns boolean
language sql security definer set search_path = ''
set lock_timeout = '5s'
as $$ select (kernel.lock_held_run(run, worker, state)).id is not null $$;

comment on function kj_worker.hold_run is 'Whether a run''s step is still this worker''s.';
