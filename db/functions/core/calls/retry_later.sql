create or replace function kernel.retry_later(turn kernel.turn, delay interval, error text)
returns void
language plpgsql
as $$
begin
  perform kernel.move_turn(
    turn, 'queued', detail => jsonb_build_object('error', error, 'retry_in', round(extract(epoch from delay), 1))
  );
  perform kernel.release_job(j, kernel.now() + delay) from kernel.job j where j.turn_id = turn.id;
end $$;

comment on function kernel.retry_later is 'Put a turn back on the queue for a while, and say why on the feed.';
