create or replace function kernel.require_part_name(noun text, name text)
returns text
language plpgsql immutable
as $$
begin
  if length(kernel.require_name(noun, name)) > 48 or name like '%/%' then
    raise '% cannot be a %', to_json(name), noun
      using errcode = 'KJM03', hint = 'use up to 48 characters and no "/", since a player''s label is TRACK/PLAYER';
  end if;
  return name;
end $$;

comment on function kernel.require_part_name is 'Return a name that a track or a player may have.';
