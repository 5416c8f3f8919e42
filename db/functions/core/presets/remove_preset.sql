create or replace function kj.remove_preset(verb text, name text)
returns kj.presets
language plpgsql security definer set search_path = ''
as $$
declare
  saved kj.presets := kj.preset(verb, name);
begin
  perform kernel.actor();
  delete from kernel.preset p where p.verb = saved.verb and p.name = saved.name;
  return saved;
end $$;

comment on function kj.remove_preset is 'Remove a preset, and return what it held.';
