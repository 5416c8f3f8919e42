create or replace function kj.unbind(context text, binding text)
returns text[]
language sql security definer set search_path = ''
as $$ select kernel.set_binding(context, binding, false) $$;

comment on function kj.unbind is 'Take a tool from a context''s model. Returns the loadout.';
