create or replace function kj.stop_loop(context text)
returns kj.loops
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context, even_archived => true);
begin
  if (kj.loop(context)).ended_at is null then
    perform kernel.end_loop(target, 'stopped', kernel.name_of(kernel.actor()) || ' stopped it');
  end if;
  return kj.loop(context);
end $$;

comment on function kj.stop_loop is 'End a loop now, with its turn or its check. The folder is left as it is.';
