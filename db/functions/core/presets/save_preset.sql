create or replace function kj.save_preset(verb text, name text, arguments jsonb)
returns kj.presets
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.actor();
  if jsonb_typeof(arguments) is distinct from 'object' then
    raise 'a preset''s arguments are a JSON object'
      using errcode = 'KJ709', hint = 'write them like {"exclude": ["thinking"]}';
  end if;
  insert into kernel.preset values (kernel.require_name('verb', verb), kernel.require_name('name', name), arguments)
  on conflict on constraint presets_are_unique do update set arguments = excluded.arguments;
  return kj.preset(verb, name);
end $$;

comment on function kj.save_preset is 'Create or replace a preset.';
