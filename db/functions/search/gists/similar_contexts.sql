create or replace function kj.similar_contexts(context text, max_hits integer default 10)
returns setof kj.likeness
language plpgsql stable security definer set search_path = '' set jit = off
as $$
declare
  target bigint := kernel.find_context(context);
  own kernel.gist := (select g from kernel.gist g where g.context_id = target);
begin
  if own.context_id is null then
    raise 'nothing said in % has been indexed', to_json(context)
      using errcode = 'KJF08', hint = 'write to it first; in psql, then call kj.update_index()';
  end if;
  return query execute format(
    $query$
      select c.label::text collate "default", c.uid, c.state = 'archived',
        coalesce(0.75 * s.by_meaning + 0.25 * s.by_words, s.by_words) as score,
        case when s.by_words = 0 then 'meaning' when s.by_meaning >= 0.3 then 'both' else 'words' end,
        g.sentence, g.keywords
      from kernel.gist g join kernel.context c on c.id = g.context_id, lateral (
        select %s as by_meaning,
          case when g.stems && $2 then (select count(*) from unnest(g.stems) stem where stem = any ($2))
            / sqrt(cardinality(g.stems) * cardinality($2)) else 0 end as by_words
        offset 0
      ) s
      where g.context_id <> $1 and (s.by_words > 0 or s.by_meaning >= 0.3)
      order by score desc, c.id desc limit $4
    $query$,
    case when cardinality(own.centre) > 0 then format(
      'greatest(0, 1 - %1$I.cosine_distance(nullif(g.centre, ''{}'')::%1$I.vector, $3::%1$I.vector))
        + case when cardinality(g.centre) > 0 then 0 end', kernel.vector_schema()
    ) else 'null::double precision' end
  ) using target, own.stems, own.centre, kernel.require_hit_limit(max_hits);
end $$;

comment on function kj.similar_contexts is
  'The contexts most like this one: by the mean of their vectors where both have one, and by their keywords.';
