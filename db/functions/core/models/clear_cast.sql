create or replace function kj.clear_cast(role text)
returns kj.casts
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_operator('cast a role'), kernel.find_type(role);
  delete from kernel.cast c where c.role = clear_cast.role;
  return (select v from kj.casts v where v.role = clear_cast.role);
end $$;

comment on function kj.clear_cast is 'Return a role to the default model and settings.';
