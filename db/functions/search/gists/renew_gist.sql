create or replace function kernel.renew_gist(target bigint)
returns void
language plpgsql
as $$
declare
  fresh kernel.gist;
  blocks bigint[];
  texts text[];
  weights double precision[];
begin
  update kernel.indexed set gist_is_due = false where context_id = target;
  if exists (select from kernel.context c where c.id = target and c.deleted_at is not null) then
    return;
  end if;
  select array_agg(s.block_id), array_agg(s.body_id) into blocks, fresh.bodies from kernel.sample_prose(target) s;
  -- A block that was written just now has no passages yet. Indexing it makes the gist due again, and these then differ.
  fresh.wordings := array(
    select p.wording_id from unnest(blocks, fresh.bodies) s (block_id, body_id)
    join kernel.passage p using (block_id, body_id) where p.start < 1500 and p.wording_id is not null order by 1
  );
  if exists (
    select from kernel.gist g where (g.context_id, g.bodies, g.wordings) = (target, fresh.bodies, fresh.wordings)
  ) then
    return;
  end if;
  delete from kernel.gist where context_id = target;
  if fresh.bodies is null then
    return;
  end if;
  -- Forks that have said nothing yet share a gist, which is worked out once.
  insert into kernel.gist
  select target, g.bodies, g.sentence, g.keywords, g.stems, g.wordings, g.centre
  from kernel.gist g where g.bodies = fresh.bodies and g.wordings = fresh.wordings limit 1;
  if found then
    return;
  end if;

  texts := array(
    -- Fenced code says little about the subject.
    select regexp_replace(substr(y.content, 1, 1500), '```([^`]|`[^`])*(```|$)', e'\n', 'g')
    from unnest(fresh.bodies) with ordinality b (id) join kernel.body y on y.id = b.id order by b.ordinality
  );
  select coalesce(array_agg(k.word), '{}'), coalesce(array_agg(k.stem), '{}'), array_agg(k.weight)
  into fresh.keywords, fresh.stems, weights from kernel.keywords_of(texts) k;

  -- The sentence that carries the most weight for its length. The opening usually states the subject.
  fresh.sentence := coalesce((
    select case when length(s.sentence) > 160 then left(s.sentence, 159) || '…' else s.sentence end
    from unnest(texts) with ordinality t (content, place),
      regexp_split_to_table(regexp_replace(t.content, '([.!?])\s|([。！？])', e'\\1\\2\n', 'g'), '\n')
        with ordinality line (content, place),
      lateral (select btrim(regexp_replace(line.content, '^[\s#>*-]+|\s+', ' ', 'g')) as sentence offset 0) s
    where s.sentence <> ''
    order by case t.place when 1 then 1.5 else 1 end / sqrt(greatest(octet_length(s.sentence), 80)) * (
      select coalesce(sum(k.weight), 0) from unnest(fresh.keywords, weights) k (word, weight)
      where strpos(lower(s.sentence), lower(k.word)) > 0
    ) desc, t.place, line.place
    limit 1
  ), '');

  fresh.context_id := target;
  fresh.keywords := fresh.keywords[:6];
  insert into kernel.gist values (fresh.*);
end $$;

comment on function kernel.renew_gist is
  'Extract a context''s keywords and its most telling sentence, unless the texts they come from are the same.';
