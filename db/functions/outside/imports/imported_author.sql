create or replace function kernel.imported_author(wanted text, wanted_kind text)
returns integer
language plpgsql
as $$
declare
  known kernel.character := (select c from kernel.character c where c.name = wanted);
begin
  if wanted is null then
    return kernel.actor();
  elsif known.kind = 'human' and kernel.actor() not in (known.id, kernel.default_reviewer()) then
    -- Or anyone could put words in a colleague's mouth.
    wanted := left(wanted, 80) || ' (imported)';
  end if;
  insert into kernel.character (name, kind, created_at)
  select kernel.require_name('name', wanted), coalesce(wanted_kind, 'human'), kernel.now()
  where not exists (select from kernel.character where name = wanted)
  on conflict do nothing;
  return kernel.find_character(wanted);
end $$;

comment on function kernel.imported_author is
  'The character to whom an imported block is put down, made if need be. With no name it is the caller.';
