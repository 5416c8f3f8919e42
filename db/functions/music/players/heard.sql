create or replace function kernel.heard(t kernel.track, upto bigint)
returns text
language sql stable
as $$
  with written as (
    select c.phrase, c.first_bar, c.bars, c.player, c.key, c.abc, c.notes,
      not c.notes @? '$[*] ? (!exists(@.channel) || @.channel != 9)' as is_drums
    from kernel.cell c
    where c.track_id = t.id and c.phrase in (
      select distinct k.phrase from kernel.cell k where k.track_id = t.id and k.phrase <= upto order by 1 desc limit 8
    )
    union all
    select b.phrase, b.first_bar, b.bars, c.name, b.key, b.abc, b.notes, c.channel = 9
    from kernel.chair c join kernel.booking b on b.chair_id = c.id
    where c.track_id = t.id and c.detached_at is null and not c.muted
      and b.outcome = 'accepted' and b.phrase between t.next_phrase and upto
  ), lines as (
    select phrase, first_bar, bars, player,
      case when (key, abc) = (lag(key) over own, lag(abc) over own) then ' (the same again)'
      else kernel.as_shown(t, bars, key, abc, notes, is_drums) end
    from written where phrase in (select distinct phrase from written order by 1 desc limit 8)
    window own as (partition by player order by phrase)
  )
  select string_agg(
    format('bars %s-%s, %s:%s', first_bar + 1, first_bar + bars, player, music), e'\n' order by phrase, player
  )
  from lines l (phrase, first_bar, bars, player, music)
$$;

comment on function kernel.heard is 'The band''s last eight phrases up to one, played or already written, as text.';
