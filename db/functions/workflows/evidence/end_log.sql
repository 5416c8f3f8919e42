create or replace function kj.end_log(log bigint, exit_code integer, hash text, excerpt text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  held kernel.evidence := kernel.require_own_log(log);
  stored text := (kernel.find_object(hash)).hash;
begin
  perform kernel.end_evidence(log, exit_code, stored);
  perform kj.append_block(c.uid::text, held.block_id, format(
    e'%s\n[%s. The whole output is /v/cas/%s]', rtrim(excerpt, e'\n'), coalesce('Exit code ' || exit_code, 'Stopped'),
    stored
  ))
  from kernel.context c where c.id = held.context_id;
end $$;

comment on function kj.end_log is 'Give the caller''s open log its exit code and stored output, once.';
