create or replace function kernel.masked(content text, secret text)
returns text
language plpgsql immutable
as $$
declare
  spelling text;
begin
  for spelling in select s from unnest(kernel.spellings(secret)) s order by length(s) desc loop
    content := replace(content, spelling, repeat('*', length(spelling)));
  end loop;
  return content;
end $$;

comment on function kernel.masked is
  'Text with stars in place of a secret. Its length is the same, so every offset into it still holds.';
