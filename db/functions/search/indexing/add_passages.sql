create or replace function kernel.add_passages(block bigint, body bigint)
returns void
language plpgsql
as $$
declare
  b kernel.block := (select k from kernel.block k where k.id = block);
  -- A text is indexed in one step, which must stay short enough to yield to turns and to searches.
  bytes bytea := (select convert_to(substr(y.content, 1, 1000000), 'UTF8') from kernel.body y where y.id = body);
  -- Tools write far more than anyone means, and every context of a type has the same instructions.
  to_embed integer := case b.kind when 'instruction' then 0 when 'tool_call' then 2 when 'tool_result' then 2
    else 200 end;
  start integer := 0;
  passage text;
  words tsvector;
  hash bytea;
  wording bigint;
begin
  while start < length(bytes) loop
    -- A small model reads about 128 tokens, which is near 600 bytes in English and in Japanese.
    passage := kernel.next_passage(bytes, start, case when to_embed > 0 then 600 else 4000 end);
    words := kernel.words_of(case b.kind
      -- A call is JSON, in which the "n" of a newline would join the next word.
      when 'tool_call' then regexp_replace(passage, '\\[\\nrt]', ' ', 'g')
      -- The numbers and tags that `read` puts before lines would be half of a file's distinct words.
      when 'tool_result' then regexp_replace(passage, '^\d+(:[0-9a-f]{3})?\|', '', 'gn')
      else passage
    end);
    wording := null;
    if to_embed > 0 and words <> '' then
      hash := sha256(convert_to(btrim(passage, e' \t\r\n'), 'UTF8'));
      wording := (select w.id from kernel.wording w where w.digest = hash);
      if wording is null then
        insert into kernel.wording (digest) values (hash) returning id into wording;
      end if;
    end if;
    insert into kernel.passage
    values (block, body, wording, b.created_at, start, octet_length(passage), b.author_id, b.kind, words);
    start := start + octet_length(passage);
    to_embed := to_embed - 1;
  end loop;
end $$;

comment on function kernel.add_passages is 'Index one text of a block. The caller holds the indexer''s lock.';
