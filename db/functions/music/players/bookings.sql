create or replace view kj.bookings as
select t.name as track, c.name as player, b.phrase, x.uid as context_id, b.turn_id, b.booked_at, b.answered_at,
  b.outcome, b.problem, b.repairs, b.pickup, b.written_pickup
from kernel.booking b
join kernel.chair c on c.id = b.chair_id
join kernel.track t on t.id = c.track_id
join kernel.context x on x.id = b.context_id
where t.state <> 'deleted';

comment on view kj.bookings is
  'Each phrase that a player was asked for: accepted, late, invalid, of the wrong length, or failed with its turn. '
  '`repairs` says what was mended in a reply, and `pickup` has the notes that sounded before its first bar. '
  '`written_pickup` has them without the swing.';
