create or replace function kernel.find_backend(wanted text)
returns kernel.backend
language plpgsql
as $$
declare
  -- The lock waits for a removal under way, which a foreign key would not notice, since the row stays.
  match kernel.backend := (select b from kernel.backend b where b.name = wanted and b.removed_at is null for key share);
begin
  if match.id is null then
    raise 'there is no backend %', coalesce(to_json(wanted)::text, 'null')
      using errcode = 'KJ209', hint = 'use one from `kj backend list`, or add it with `kj backend set`';
  end if;
  return match;
end $$;

comment on function kernel.find_backend is 'The backend of this name, which then cannot be removed until the transaction ends.';
