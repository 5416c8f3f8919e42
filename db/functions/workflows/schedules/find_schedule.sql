create or replace function kernel.find_schedule(name text)
returns bigint
language plpgsql stable
as $$
declare
  target bigint := (select s.context_id from kernel.schedule s where s.name = find_schedule.name);
begin
  if target is null then
    raise 'there is no schedule %', coalesce(to_json(left(name, 80))::text, 'null')
      using errcode = 'KJW33', hint = 'see `kj schedule list`';
  end if;
  return target;
end $$;

comment on function kernel.find_schedule is 'The id of the schedule with a name.';
