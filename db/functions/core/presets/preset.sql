create or replace function kj.preset(verb text, name text)
returns kj.presets
language plpgsql stable security definer set search_path = ''
as $$
declare
  saved kj.presets := (select p from kj.presets p where p.verb = preset.verb and p.name = preset.name);
begin
  if saved.name is null then
    raise '`kj %` has no preset %', verb, to_json(name) using errcode = 'KJ708', hint = 'see `kj preset list`';
  end if;
  return saved;
end $$;

comment on function kj.preset is 'One preset of a verb.';
