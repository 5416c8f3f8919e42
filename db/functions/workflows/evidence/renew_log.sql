create or replace function kj.renew_log(log bigint)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_own_log(log);
  update kernel.evidence set ended_at = null, alive_until = kernel.waking_time() + interval '30 seconds' where id = log;
end $$;

comment on function kj.renew_log is
  'Say that the caller''s open log is still being recorded. Unless it is renewed again or ended within 30 seconds, it '
  'is taken for lost.';
