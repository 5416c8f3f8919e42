create or replace function kernel.next_passage(bytes bytea, start integer, most integer)
returns text
language plpgsql immutable
as $$
declare
  stretch text;
  break text;
  ending integer;
begin
  if start + most >= length(bytes) then
    return convert_from(substr(bytes, start + 1), 'UTF8');
  end if;
  -- Back to the first byte of a character.
  while get_byte(bytes, start + most) & 192 = 128 loop
    most := most - 1;
  end loop;
  stretch := convert_from(substr(bytes, start + 1, most), 'UTF8');
  -- Written backwards, to find the last of each: a paragraph, a sentence, a line, a word, anything between letters.
  foreach break in array array['\n\r?\n', '\s[.!?]|[。！？]', '\n', '[\s、]', '[^A-Za-z0-9_]'] loop
    ending := length(stretch) + 1 - nullif(regexp_instr(reverse(stretch), break), 0);
    if ending > length(stretch) / 3 then
      return left(stretch, ending);
    end if;
  end loop;
  return stretch;
end $$;

comment on function kernel.next_passage is
  'The text from a byte offset to the best break within `most` bytes. Breaking at paragraphs lets an edit leave the '
  'other passages as they were.';
