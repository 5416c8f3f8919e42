create or replace function kernel.require_between(
  what text, amount double precision, lowest double precision, highest double precision
)
returns double precision
language plpgsql immutable
as $$
begin
  -- NaN sorts above every number, so it is refused too.
  if amount is null or amount not between lowest and highest then
    raise '% cannot be %', what, coalesce(amount::text, 'null')
      using errcode = 'KJM02', hint = format('give %s to %s', lowest, highest);
  end if;
  return amount;
end $$;

comment on function kernel.require_between is 'Return a number that is in range.';
