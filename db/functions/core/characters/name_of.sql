create or replace function kernel.name_of(who integer)
returns text
language sql stable
as $$ select name from kernel.character where id = who $$;

comment on function kernel.name_of is 'A character''s name.';
