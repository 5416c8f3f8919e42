create or replace function kernel.store_preamble(instructions text, tools text)
returns bigint
language plpgsql
as $$
declare
  hash bytea := sha256(sha256(convert_to(instructions, 'utf8')) || convert_to(tools, 'utf8'));
  -- Locked, since deleting a context takes the preambles that only it used.
  stored bigint := (select id from kernel.preamble where digest = hash order by id limit 1 for key share);
begin
  if stored is null then
    insert into kernel.preamble (digest, instructions, tools) values (hash, instructions, tools) returning id
    into stored;
  end if;
  return stored;
end $$;

comment on function kernel.store_preamble is 'The preamble with these instructions and tools, stored if it is new.';
