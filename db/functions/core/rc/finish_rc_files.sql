create or replace function kj_worker.finish_rc_files(
  target bigint, token bigint, files text[], instructions text[], ends_step boolean
)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  for n in 1 .. cardinality(files) loop
    perform kj_worker.finish_rc_file(target, token, files[n], instructions[n], null);
  end loop;
  if ends_step then
    perform kj_worker.finish_rc(target, token);
  end if;
end $$;

comment on function kj_worker.finish_rc_files is 'Record several rc files as done, in one commit, and perhaps their step.';
