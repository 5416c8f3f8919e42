create or replace function kj_worker.close_desktop(name text, hash text, seconds double precision)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  closed bigint := (kj_worker.desktop(name)).id;
  target bigint := (select e.context_id from kernel.evidence e where e.id = closed);
begin
  perform kernel.lock_contexts(array[target]);
  perform kernel.end_evidence(closed, null, hash, seconds);
  -- Naming the hashes keeps the video and the screenshots from being collected.
  perform kernel.add_block(target, kernel.actor(), 'system', 'notification', concat_ws(
    e'\n', format('The desktop %s is closed.', name), 'Video: /v/cas/' || hash, (
      select string_agg(
        format('Chapter at %s s: %s', round(a.seconds::numeric, 1), regexp_replace(a.detail, '\s+', ' ', 'g')),
        e'\n' order by a.id
      ) from kj.desktop_actions a where a.evidence_id = closed and a.action = 'chapter'
    ), (
      select string_agg('Screenshot: /v/cas/' || a.detail, e'\n' order by a.id) from kernel.desktop_action a
      where a.evidence_id = closed and a.action = 'screenshot'
    )
  ), content_type => 'text/vnd.kaijutsu.desktop');
end $$;

comment on function kj_worker.close_desktop is 'End a desktop, with its stored video if there is one.';
