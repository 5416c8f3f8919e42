create or replace function kernel.passage_text(body bigint, start integer, length integer)
returns text
language sql stable
as $$
  -- No character is shorter than a byte, and taking the front spares unpacking the rest of a long body.
  select convert_from(substr(convert_to(substr(b.content, 1, start + length), 'UTF8'), start + 1, length), 'UTF8')
  from kernel.body b where b.id = body
$$;

comment on function kernel.passage_text is 'A passage''s text, read from its body.';
