create or replace function kj.notify(words text, sound text default 'neutral')
returns kj.notices
language plpgsql security definer set search_path = ''
as $$
declare
  added bigint := kernel.sound_notice(sound, kernel.spoken_parts(words), (kernel.acting_context()).id, kernel.actor());
begin
  return (select v from kj.notices v where v.id = added);
end $$;

comment on function kj.notify is
  'Have the audio nodes play a sound and say one to three sentences, and tell the webhooks and services.';
