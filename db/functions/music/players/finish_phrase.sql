create or replace function kj_worker.finish_phrase(
  target bigint, token bigint, notes jsonb, beats double precision, abc_or_problem text,
  repairs text[] default '{}', pickup jsonb default '[]', controls jsonb default '[]'
)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  turn kernel.turn := (select t from kernel.turn t where t.id = (job.argument ->> 'turn')::bigint);
  booked kernel.booking := (select b from kernel.booking b where b.turn_id = turn.id and b.answered_at is null);
  chair kernel.chair := (select c from kernel.chair c where c.id = booked.chair_id);
  t kernel.track;
  is_whole boolean;
  cued jsonb;
begin
  perform kernel.release_job(job), kernel.require_controls(controls);
  if chair.id is null then
    return;
  end if;
  perform set_config('kj.quiet', '', true), set_config('kj.actor', turn.performer_id::text, true);
  -- Under the track's lock a phrase is either committed or not, so "late" has one answer.
  t := kernel.lock_track((select name from kernel.track where id = chair.track_id));
  -- A mute takes the track's lock too.
  chair := (select c from kernel.chair c where c.id = chair.id);
  is_whole := abs(beats - booked.bars * t.bar_beats) <= 1e-6;

  if booked.outcome is not null then
    null;
  elsif turn.state <> 'completed' then
    update kernel.booking set outcome = 'failed', problem = coalesce(turn.error, 'its turn was cancelled')
    where turn_id = turn.id;
  elsif booked.phrase < t.next_phrase then
    perform kernel.refuse_reply(booked, 'late', 'the reply came too late');
  elsif notes is null then
    perform kernel.refuse_reply(booked, case when not is_whole then 'wrong length' else 'invalid' end, abc_or_problem);
  elsif not is_whole then
    perform kernel.refuse_reply(booked, 'wrong length', format(
      'the reply lasts %s eighth notes, and %s bars of %s need %s',
      trim_scale(round(beats::numeric * 2, 3)), booked.bars, t.meter, booked.bars * t.bar_beats * 2
    ));
  else
    perform kernel.require_notes(notes);
    cued := kernel.cue_pickup(t, chair, booked.first_bar * t.bar_beats, kj.swing_notes(
      pickup, coalesce(((kernel.phrase(t, greatest(booked.phrase - 1, 0))).stretch).swing, t.swing)
    ));
    if jsonb_array_length(cued) < jsonb_array_length(pickup) then
      repairs := repairs || format(
        'bar %s: there was no time before it for %s of the pickup''s %s notes', booked.first_bar + 1,
        jsonb_array_length(pickup) - jsonb_array_length(cued), jsonb_array_length(pickup)
      );
    end if;
    update kernel.booking
    set outcome = 'accepted', abc = abc_or_problem, notes = finish_phrase.notes, repairs = finish_phrase.repairs,
      pickup = cued, controls = finish_phrase.controls, written_pickup = (
        -- Only the earliest can have been too late.
        select coalesce(jsonb_agg(note || jsonb_build_object('channel', chair.channel, 'program', chair.program)), '[]')
        from (
          select note from jsonb_array_elements(finish_phrase.pickup) note
          order by (note ->> 'onset')::double precision desc limit jsonb_array_length(cued)
        ) latest
      )
    where turn_id = turn.id;
  end if;
  update kernel.booking set answered_at = t.seen_at where turn_id = turn.id;
  -- A player with nothing else to repeat would be silent until its next reply.
  update kernel.booking b
  set abc = abc_or_problem, notes = finish_phrase.notes, repairs = finish_phrase.repairs, controls = finish_phrase.controls
  where b.turn_id = turn.id and b.outcome = 'late' and turn.state = 'completed' and is_whole
    and not exists (select from kernel.booking good where good.chair_id = chair.id and good.notes is not null)
    and case when finish_phrase.notes is not null then kernel.require_notes(finish_phrase.notes) >= 0 end;

  -- Only a call that ended well is a measure of speed: an outage is not the player's doing. A single slow one
  -- may have waited for the model to load, and taken at its word would put the next three phrases far off.
  update kernel.chair c set rotate_in = c.rotate_in - 1, seconds = (array(
    select least(
      extract(epoch from m.ended_at - m.started_at), coalesce((select 12 + 2 * max(s) from unnest(c.seconds) s), 8)
    )
    from kernel.model_call m
    where m.id = turn.model_call_id and m.state = 'done'
  ) || c.seconds)[:3]
  where c.id = chair.id
  returning * into chair;
  perform kernel.hand_over(chair) where chair.rotate_in <= 0 and not kernel.is_writing(chair);
end $$;

comment on function kj_worker.finish_phrase is
  'Judge a player''s reply, given its notes, its ABC written afresh, what was mended, any pickup and its controls; '
  'or no notes and why, with its beats if their number is why.';
