create or replace function kernel.find_model(ref text, out backend_id integer, out model text)
language plpgsql
as $$
begin
  if ref is null then
    return;
  elsif exists (select from kernel.alias where name = ref) then
    model := ref;
    return;
  elsif ref !~ '^[^/]+/[!-~]{1,200}$' then
    raise '% does not name a model', to_json(ref)
      using errcode = 'KJ208',
        hint = 'write BACKEND/MODEL, with a backend from `kj backend list`, or use a name from `kj alias list`';
  end if;
  model := substr(ref, strpos(ref, '/') + 1);
  backend_id := (kernel.find_backend(split_part(ref, '/', 1))).id;
end $$;

comment on function kernel.find_model is
  'Split BACKEND/MODEL. An alias is kept as a model with no backend, and null gives nulls.';
