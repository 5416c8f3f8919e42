create or replace function kernel.spaced(content text)
returns text
language plpgsql immutable strict
as $$
begin
  if octet_length(content) > length(content) then
    -- Folds widths and drops accents.
    content := normalize(regexp_replace(normalize(content, nfkd), '[\u0300-\u036f]', '', 'g'), nfc);
    content := regexp_replace(
      content, '[\u0080-\u00bf\u00d7\u00f7\u2000-\u2bff\u3000-\u3004\u3008-\u3020\u30fb\ufe00-\ufeff\ufffd'
        '\U0001f000-\U0001faff]', ' ', 'g'
    );
    content := regexp_replace(content, '[\u3005\u3041-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]', ' \& ', 'g');
  end if;
  return translate(content, '!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~', repeat(' ', 32));
end $$;

comment on function kernel.spaced is
  'Text with spaces for punctuation, so that Postgres''s parser takes nothing for a path, a host or a tag. Each '
  'character of Japanese, Chinese and Korean stands alone, and a word of them is found as a phrase.';
