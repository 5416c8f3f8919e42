create or replace function kj.search(
  query text, mode text default 'fused', context text default null, subtree text default null,
  author text default null, kinds text[] default null, since timestamptz default null, until timestamptz default null,
  max_hits integer default 10
)
returns setof kj.hit
language plpgsql stable security definer set search_path = '' set jit = off set client_min_messages = warning
as $$
declare
  s kernel.sieve := kernel.sieve_of(context, subtree, author, kinds, since, until);
  depth integer := greatest(3 * kernel.require_hit_limit(max_hits), 36);
  patterns text[] := array(select t.spelling from kernel.terms_of(kernel.require_query(query)) t);
  embedding real[] := case when mode in ('fused', 'meaning') then kernel.question_vector(query) end;
  flags text := 'i';
  by_text kernel.match[];
  by_meaning kernel.match[];
begin
  if mode is null or mode not in ('fused', 'words', 'meaning', 'exact', 'regex') then
    raise '% is not a way to search', coalesce(to_json(mode)::text, 'null')
      using errcode = 'KJF05', hint = 'use fused, words, meaning, exact or regex';
  elsif mode = 'meaning' and embedding is null then
    raise 'this query has no vector'
      using errcode = 'KJF09', hint = 'call kj.embed_query until it is true; kj.index_status() says what is missing';
  elsif mode in ('fused', 'words') and patterns = '{}' then
    -- It has no word, like "!=".
    mode := 'exact';
    embedding := null;
  end if;

  if mode in ('exact', 'regex') then
    flags := 'n';
    patterns := array[case mode when 'exact' then '***=' || query
      -- Everywhere but in Postgres, \b is the edge of a word.
      else regexp_replace(query, '(?<!\\)((?:\\\\)*)\\b', '\1\\y', 'g')
    end];
    by_text := array(select m from kernel.match_pattern(patterns[1], s, depth) m);
  elsif mode <> 'meaning' then
    by_text := array(select m from kernel.match_words(query, s, depth) m);
  end if;
  if embedding is not null then
    by_meaning := array(select m from kernel.match_meaning(embedding, s, depth) m);
  end if;

  return query
  with fused as (
    -- Reciprocal rank fusion. A text that has only some of the query's words gets that share of its rank's worth.
    select t.strength is not null as has_text, m.strength is not null as has_meaning,
      case when t.strength >= 0.5 or m.strength is null then (block_id, body_id, t.start, t.length, null)::kernel.match
        else (block_id, body_id, m.start, m.length, null)::kernel.match end as match,
      coalesce(t.strength / (20 + t.ordinality), 0) + coalesce(0.99 / (20 + m.ordinality), 0) as score,
      block_id, kernel.reader_of(block_id, body_id, s.readers, s.lineage) as reader
    from unnest(by_text) with ordinality t full join unnest(by_meaning) with ordinality m using (block_id, body_id)
  ),
  best as (
    select * from (
      select distinct on (block_id) * from fused where reader is not null order by block_id, score desc
    ) once
    order by score desc, block_id desc limit max_hits
  )
  select c.label::text collate "default", c.uid, c.state = 'archived', b.id, r.version, b.role::text, b.kind::text,
    kernel.name_of(b.author_id)::text collate "default", r.excluded, b.created_at, shown.snippet, shown.highlights,
    case when mode in ('exact', 'regex') then mode when not has_meaning then 'words' when has_text then 'both'
      else 'meaning' end,
    best.score::double precision
  from best, kernel.find_revision(best.reader, best.block_id) r, kernel.snippet(best.match, patterns, flags) shown,
    lateral (select * from kernel.context c where c.id = best.reader offset 0) c,
    lateral (select * from kernel.block b where b.id = best.block_id offset 0) b
  order by best.score desc, b.id desc;
end $$;

comment on function kj.search is
  'Find blocks in every context, best first. `fused` ranks by words, and by meaning too once kj.embed_query is true. '
  '`exact` and `regex` give the newest first. It reads the index as it stands: see kj.update_index.';
