create or replace function kernel.spoken_parts(written text)
returns jsonb
language plpgsql immutable
as $$
declare
  pause constant text := '\[pause(?: +([0-9]{1,9}(?:\.[0-9]{1,9})?) ?s?)?\]';
  words text := btrim(regexp_replace(regexp_replace(written, pause, ' ', 'gi'), '\s+', ' ', 'g'));
  pauses numeric[] := array(select coalesce(m[1], '1')::numeric from regexp_matches(written, pause, 'gi') m);
  fault record;
  parts jsonb := '[]';
  piece record;
  resting numeric := 0;
begin
  if coalesce(words, '') !~ '[^ .!?]' or length(words) > 300
    or regexp_count(
      regexp_replace(words, '\m(e\.g|i\.e|vs|Mr|Mrs|Ms|Dr)\.', '', 'g'), '([.!?]["'')]? |[。！？])[^ .!?]'
    ) > 2 then
    raise 'a notice is one to three short sentences, of 300 characters in all'
      using errcode = 'KJW11', hint = 'say what happened and what you need; leave the detail in the context';
  end if;
  select noun, advice, btrim((regexp_match(words, '\S*(?:' || pattern || ')\S*', 'i'))[1]) as word into fault
  from (values
    (1, 'a web address', '[a-z]://|\mwww\.', 'name the site or the page, as in "the pull request"'),
    (2, 'markup', '[`*#<>{}\[\]|@^\u0001-\u001f\u007f-\u009f]|~~|^- ', 'use plain words; a pause is written [pause 2]'),
    (3, 'a path', '\\|(?<!\m(?:and|either|he|his))/(?![0-9]+\M)|\w\w\.[a-z]{1,5}\M|(?<!\S)\.[a-z]',
      'say what the file is, as in "the parser''s tests"'),
    (4, 'a hash', '\m(?=[0-9a-f]*[0-9])(?=[0-9a-f]*[a-f])[0-9a-f]{7,}\M|[0-9]{13,}|[a-z0-9]{32,}',
      'say what it stands for, as in "the latest commit"'),
    (5, 'code', '_|\w\(\)|(?<!\S)--\w', 'say it in words, as in "the retry limit"')
  ) kinds (rank, noun, pattern, advice)
  where words ~* pattern order by rank limit 1;
  if found then
    raise '% is %, which is no use when read aloud', to_json(fault.word), fault.noun
      using errcode = 'KJW12', hint = fault.advice;
  end if;

  for piece in
    select btrim(regexp_replace(said, '\s+', ' ', 'g')) as said, n
    from regexp_split_to_table(written, pause, 'i') with ordinality pieces (said, n)
  loop
    if piece.said <> '' then
      parts := parts || case when resting > 0 then jsonb_build_array(resting) else '[]' end || to_jsonb(piece.said);
      resting := 0;
    end if;
    resting := resting + coalesce(pauses[piece.n], 0);
    if resting > 5 or cardinality(pauses) > 3 then
      raise 'a notice has at most three pauses, of at most five seconds'
        using errcode = 'KJW13', hint = 'write one like [pause 2], or send another notice later';
    end if;
  end loop;
  return parts;
end $$;

comment on function kernel.spoken_parts is
  'A notice as words and pauses in turn. What would be noise when read aloud is refused, with a way to reword it.';
