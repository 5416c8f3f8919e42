create or replace function kernel.snippet(
  m kernel.match, patterns text[], flags text, out snippet text, out highlights text[]
)
language plpgsql stable
as $$
declare
  content text := case when m.start is null then (select y.content from kernel.body y where y.id = m.body_id)
    else kernel.passage_text(m.body_id, m.start, m.length) end;
  first integer := (
    select place from unnest(patterns) with ordinality p (pattern, n),
      regexp_instr(content, p.pattern, 1, 1, 0, flags) place
    where place > 0 order by p.n limit 1
  );
  start integer := case when first > 80 and length(content) > 240 then first - 60 else 1 end;
  is_cut boolean := length(content) >= start + 240;
begin
  snippet := substr(content, start, 240);
  highlights := array(
    select distinct spelt from unnest(patterns) pattern,
      generate_series(1, least(regexp_count(snippet, pattern, 1, flags), 10)) n,
      regexp_substr(snippet, pattern, 1, n, flags) spelt
    where spelt ~ '\S' order by spelt
  );
  -- Whole words, where there are spaces to tell them by.
  if start > 1 then
    snippet := regexp_replace(snippet, '^\S{0,20}\s', '');
  end if;
  if is_cut then
    snippet := regexp_replace(snippet, '\s\S{0,20}$', '');
  end if;
  snippet := case when start > 1 or m.start > 0 then '…' else '' end
    || btrim(regexp_replace(snippet, '\s+', ' ', 'g')) || case when is_cut then '…' else '' end;
end $$;

comment on function kernel.snippet is
  'A line of a matched text around the first of these patterns that it has, and the strings in it that they match.';
