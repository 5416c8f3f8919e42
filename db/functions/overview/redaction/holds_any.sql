create or replace function kernel.holds_any(content text, spellings text[])
returns boolean
language sql immutable
as $$
  select greatest(
    strpos(content, spellings[1]), strpos(content, spellings[2]), strpos(content, spellings[3]),
    strpos(content, spellings[4]), strpos(content, spellings[5])
  ) > 0
$$;

comment on function kernel.holds_any is 'Whether text has one of up to five spellings. It is inlined into a scan.';
