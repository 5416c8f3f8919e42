create or replace function kernel.spellings(secret text)
returns text[]
language sql immutable
as $$
  with once (text) as (select left(substr(to_json(secret)::text, 2), -1)),
  escaped (text) as (
    select text from once
    union
    select string_agg(case
      when code < 128 then letter
      when code < 65536 then '\u' || lpad(to_hex(code), 4, '0')
      else '\u' || to_hex(55232 + (code >> 10)) || '\u' || to_hex(56320 + (code & 1023))
    end, '' order by place)
    from once, string_to_table(once.text, null) with ordinality l (letter, place), ascii(letter) code
  )
  select array_agg(distinct spelling)
  from escaped e, unnest(array[secret, e.text, left(substr(to_json(e.text)::text, 2), -1)]) spelling
$$;

comment on function kernel.spellings is
  'A secret as it stands in text, in JSON that keeps to ASCII or does not, and in JSON that JSON quotes.';
