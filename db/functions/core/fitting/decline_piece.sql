create or replace function kernel.decline_piece(turn kernel.turn)
returns boolean
language plpgsql
as $$
begin
  update kernel.summary s set arguments = s.arguments || '{"too_long": true}'
  where s.scribe_id = turn.context_id and s.arguments ? 'in_place'
    and not exists (select from kernel.model_call c where c.turn_id = turn.id and c.state = 'done');
  if not found then
    return false;
  end if;
  perform kernel.end_turn(turn, 'failed', 'the transcript is too long for the scribe', 'cast a larger model');
  return true;
end $$;

comment on function kernel.decline_piece is
  'End the turn of a scribe whose piece does not fit, so that it is given a shorter one where cutting would lose some. '
  'False for any other turn.';
