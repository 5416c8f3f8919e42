create or replace function kernel.find_character(ref text)
returns integer
language plpgsql stable
as $$
declare
  match integer := (select id from kernel.character where name = ref or uid::text = ref order by name = ref limit 1);
begin
  if match is null then
    raise 'there is no character %', to_json(ref)
      using errcode = 'KJ103', hint = 'use a name from `kj character list`';
  end if;
  return match;
end $$;

comment on function kernel.find_character is 'The character with this name or id.';
