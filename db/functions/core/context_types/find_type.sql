create or replace function kernel.find_type(wanted text)
returns kernel.context_type
language plpgsql stable
as $$
declare
  match kernel.context_type := (select t from kernel.context_type t where t.name = wanted);
begin
  if match.name is null then
    raise 'there is no context type %', to_json(wanted) using errcode = 'KJ306', hint = format(
      'use one of: %s; or add a folder under config/rc',
      (select string_agg(name, ', ' order by name) from kernel.context_type)
    );
  end if;
  return match;
end $$;

comment on function kernel.find_type is 'The context type of this name.';
