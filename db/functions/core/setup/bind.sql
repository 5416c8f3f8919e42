create or replace function kj.bind(context text, binding text)
returns text[]
language sql security definer set search_path = ''
as $$ select kernel.set_binding(context, binding, true) $$;

comment on function kj.bind is
  'Offer a context''s model a tool, or with TOOL:read only its reads. Returns the loadout.';
