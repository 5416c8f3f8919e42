create or replace function kernel.masked_bytes(content bytea, secret text)
returns bytea
language plpgsql immutable
as $$
declare
  spelling bytea;
begin
  for spelling in select convert_to(s, 'utf8') from unnest(kernel.spellings(secret)) s order by length(s) desc loop
    -- Latin-1 gives each byte a character, but for the zero byte, which is cut out and put back.
    select string_agg(convert_to(replace(
      convert_from(decode(replace(run, ' ', ''), 'hex'), 'latin1'), convert_from(spelling, 'latin1'),
      repeat('*', length(spelling))
    ), 'latin1'), '\x00' order by place) into content
    from string_to_table(regexp_replace(encode(content, 'hex'), '..', '\& ', 'g'), '00 ') with ordinality r (run, place);
  end loop;
  return content;
end $$;

comment on function kernel.masked_bytes is 'Bytes in any encoding, with stars in place of a secret''s UTF-8.';
