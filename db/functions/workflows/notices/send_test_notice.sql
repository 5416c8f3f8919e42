create or replace function kj.send_test_notice()
returns kj.notices
language plpgsql security definer set search_path = ''
as $$
declare
  added bigint := kernel.sound_notice('neutral', '["This is a test."]', null, kernel.actor(), is_personal => true);
begin
  update kernel.notice_post p set most_attempts = 1 where p.notice_id = added;
  return (select v from kj.notices v where v.id = added);
end $$;

comment on function kj.send_test_notice is 'Send a test to the audio nodes, and try each of your own places once.';
