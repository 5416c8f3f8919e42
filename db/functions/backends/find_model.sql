create or replace function kernel.find_model(ref text, out backend_id integer, out model text)
language plpgsql stable
as $$
begin
  if ref is null then
    return;
  elsif ref !~ '^[^/]+/[!-~]{1,200}$' then
    raise '% does not name a model', to_json(ref)
      using errcode = 'KJ208', hint = 'write BACKEND/MODEL, with a backend from `kj backend list`';
  end if;
  model := substr(ref, strpos(ref, '/') + 1);
  backend_id := (select id from kernel.backend where name = split_part(ref, '/', 1));
  if backend_id is null then
    raise 'there is no backend %', to_json(split_part(ref, '/', 1))
      using errcode = 'KJ209', hint = 'use one from `kj backend list`, or add it with `kj backend set`';
  end if;
end $$;

comment on function kernel.find_model is 'Split BACKEND/MODEL. Null gives nulls.';
