create or replace function kj_worker.end_gated_log(log bigint, exit_code integer, hash text)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  perform kernel.end_evidence(log, exit_code, hash);
end $$;

comment on function kj_worker.end_gated_log is 'Give a gated command''s evidence its exit code and stored output.';
