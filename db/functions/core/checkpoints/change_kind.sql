create or replace function kernel.change_kind(before kernel.file_state, after kernel.file_state)
returns text
language sql stable security definer set search_path = ''
as $$
  select case
    when before.skipped is null and before is not distinct from after then null
    when was and stays then 'modified' when was then 'deleted' when stays then 'added'
  end
  from (
    values (coalesce(before.hash, before.skipped) is not null, coalesce(after.hash, after.skipped) is not null)
  ) holds (was, stays)
$$;

comment on function kernel.change_kind is
  'Whether a file was added, modified or deleted. Null if it is as it was, or if only a folder came or went.';

grant execute on function kernel.change_kind to public;
