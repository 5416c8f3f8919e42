create or replace function kernel.require_version(target bigint, wanted bigint)
returns bigint
language plpgsql stable
as $$
declare
  newest bigint := (select version from kernel.head where context_id = target);
begin
  if wanted not between 0 and newest then
    raise 'this context has no version %: its newest is %', wanted, newest using errcode = 'KJ307',
      hint = 'give one up to that; if you have seen a later one, the database was restored, so take a new snapshot';
  end if;
  return coalesce(wanted, newest);
end $$;

comment on function kernel.require_version is 'Return a version that the context has reached. Null means its newest.';
