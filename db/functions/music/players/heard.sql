create or replace function kernel.heard(t kernel.track, upto bigint)
returns text
language sql stable
as $$
  with written as (
    select c.phrase, c.player, c.key, c.abc from kernel.cell c
    where c.track_id = t.id and c.phrase in (
      select distinct k.phrase from kernel.cell k where k.track_id = t.id and k.phrase <= upto order by 1 desc limit 8
    )
    union all
    select b.phrase, c.name, b.key, b.abc from kernel.chair c join kernel.booking b on b.chair_id = c.id
    where c.track_id = t.id and c.detached_at is null and not c.muted
      and b.outcome = 'accepted' and b.phrase between t.next_phrase and upto
  ), lines as (
    select phrase, player, case when abc = lag(abc) over (partition by player order by phrase) then '(the same again)'
      else case when key <> t.key then format('[K:%s] ', key) else '' end || replace(left(abc, 2000), e'\n', ' ') end
    from written where phrase in (select distinct phrase from written order by 1 desc limit 8)
  )
  select string_agg(
    format('bars %s-%s, %s: %s', phrase * t.bars + 1, (phrase + 1) * t.bars, player, abc), e'\n' order by phrase, player
  )
  from lines l (phrase, player, abc)
$$;

comment on function kernel.heard is 'The band''s last eight phrases up to one, played or already written, as text.';
