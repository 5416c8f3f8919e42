create or replace function kernel.match_words(query text, s kernel.sieve, most integer)
returns setof kernel.match
language plpgsql stable
as $$
declare
  common constant integer := 500;
  rare constant double precision := ln(2.001);
  phrase tsquery;
  terms tsquery[];
  weights double precision[];
  total double precision;
  every_term tsquery;
  any_term tsquery;
  rare_term tsquery;
  all_are_rare boolean;
  candidates kernel.passage[];
begin
  select array_agg(t.term order by weight desc), array_agg(weight order by weight desc), sum(weight),
    string_agg(format('(%s)', t.term), ' & '), string_agg(format('(%s)', t.term), ' | '),
    string_agg(format('(%s)', t.term), ' | ') filter (where weight > rare), bool_and(weight > rare)
  into terms, weights, total, every_term, any_term, rare_term, all_are_rare
  from kernel.terms_of(query) t, kernel.rarity(t.term, common) weight;
  if terms is null then
    return;
  end if;
  phrase := phraseto_tsquery('kernel.words', kernel.parted(query));

  -- Ranking all that has a common word would take too long. These are the passages that could come first.
  candidates := array(select p from kernel.newest_with(every_term, s, is_rare => rare_term is not null) p);
  if cardinality(candidates) = 1000 and numnode(phrase) > 1 then
    candidates := candidates || array(select p from kernel.newest_with(phrase, s, is_rare => false) p);
  elsif cardinality(candidates) < most and cardinality(terms) > 1 then
    if rare_term is not null then
      candidates := candidates || array(select p from kernel.newest_with(rare_term, s, is_rare => true) p);
    end if;
    if cardinality(candidates) < most then
      candidates := candidates || array(select p from kernel.newest_with(any_term, s, is_rare => all_are_rare) p);
    end if;
  end if;

  return query
  select best.block_id, best.body_id, best.start, best.length, best.share
  from (
    select distinct on (p.block_id, p.body_id) p.*, covered.share,
      covered.share * case when p.words @@ phrase then 1.5 else 1 end
        * case when p.kind in ('tool_call', 'tool_result') then 0.8 else 1 end
        + ts_rank(p.words, any_term, 1) as score
    from unnest(candidates) p, lateral (
      select sum(t.weight) / total as share from unnest(terms, weights) t (term, weight) where p.words @@ t.term
    ) covered
    where covered.share > 0
    order by p.block_id, p.body_id, score desc, p.start
  ) best
  order by best.score desc, best.created_at desc, best.block_id desc limit most;
end $$;

comment on function kernel.match_words is
  'The texts that best match a query''s words, best first. `strength` is the share that each has, by weight.';
