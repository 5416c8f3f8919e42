create or replace function kernel.shorten(content text, bytes bigint, block bigint)
returns text
language plpgsql immutable
as $$
declare
  -- The note takes the rest.
  half integer := greatest(bytes - 110, 40) / 2;
  head text;
  tail text;
  broken integer;
  line bigint := 0;
begin
  if bytes is null or content is null or octet_length(content) <= greatest(bytes, 200) then
    return content;
  end if;
  head := left(content, half);
  head := left(head, (half::bigint * length(head) / greatest(octet_length(head), half))::integer);
  tail := right(content, half);
  tail := right(tail, (half::bigint * length(tail) / greatest(octet_length(tail), half))::integer);
  -- Part of a line would be taken for all of it, so it goes too, unless that loses much.
  broken := strpos(reverse(head), e'\n');
  if broken between 1 and length(head) / 2 then
    head := left(head, -broken);
    line := 1;
  end if;
  broken := strpos(tail, e'\n');
  if broken between 1 and length(tail) / 2 then
    tail := right(tail, -broken);
  end if;
  -- As the read tool numbers them, which folds a stored line every 2,000 characters.
  line := line + (select sum(greatest(length(whole) - 1, 0) / 2000 + 1) from string_to_table(head, e'\n') whole);
  return format(
    e'%s\n[... %s characters are left out for room%s ...]\n%s', head, length(content) - length(head) - length(tail),
    '; read on from line ' || line || ' of /v/blocks/' || block, tail
  );
end $$;

comment on function kernel.shorten is
  'A block''s text in about so many bytes: its start and its end, and between them where to read the rest.';
