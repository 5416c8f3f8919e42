create or replace function kernel.find_try(target bigint)
returns bigint
language plpgsql stable
as $$
declare
  board bigint := (
    select t.context_id from kernel.try t
    where t.context_id = coalesce((select a.try_id from kernel.attempt a where a.context_id = target), target)
  );
begin
  if board is null then
    raise '% is neither an attempt nor a try', (select to_json(c.label) from kernel.context c where c.id = target)
      using errcode = 'KJW23', hint = 'see `kj attempt list --all`';
  end if;
  return board;
end $$;

comment on function kernel.find_try is 'The try that a context is, or is an attempt of.';
